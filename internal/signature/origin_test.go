package signature

import "testing"

func TestShortName(t *testing.T) {
	for qualified, want := range map[string]string{
		"example.com/shop.NewDB":                     "NewDB",
		"example.com/mail.New":                       "mail.New",
		"example.com/mail/v2.New":                    "New",
		"gopkg.in/yaml%2ev3.New":                     "New",
		"example.com/shop.(*Box[...]).Open-fm":       "(*Box).Open",
		"main.main.func1":                            "func in main",
		"main.main.func1.2":                          "func in main",
		"main.main.Module[...].func3":                "func in Module",
		"main.(*Shop).Options-range1.func1":          "func in Options",
		"example.com/shop.init.func1":                "func literal",
		"example.com/shop.init.0.func1":              "func literal",
		"example.com/shop.v1/internal/db.Openfunc12": "Openfunc12",
	} {
		if got := shortName(qualified); got != want {
			t.Errorf("%s: got %q, want %q", qualified, got, want)
		}
	}
}
