package plugin

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

// A DecimalMark is what a format knows about the point in 1.234.
type DecimalMark int

const (
	// Point means that a lone point is the decimal mark.
	Point DecimalMark = iota
	// Unknown means that it may separate thousands, as in files with semicolons.
	Unknown
)

var (
	plain        = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$`)
	decimalPoint = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}((,\d{3})+|( \d{3})+|('\d{3})+|(,\d{2})+,\d{3})(\.\d+)?$`)
	decimalComma = regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}((\.\d{3})+|( \d{3})+))(,\d+)?$`)
	ledgerMinus  = regexp.MustCompile(`^(?:\((.+)\)|(.+)-)$`)
	twoReadings  = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

	typography = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", "'")
	dropGroups = strings.NewReplacer(",", "", " ", "", "'", "")
	swapMarks  = strings.NewReplacer(".", "", " ", "", ",", ".")
)

const amountLengthLimit = 64

// parseAmount accepts any way of writing a number that has only one reading.
func parseAmount(written string, mark DecimalMark) (string, error) {
	text := ledgerMinus.ReplaceAllString(typography.Replace(written), "-$1$2")
	switch {
	case text == "":
		return "", errors.New("the amount is missing")
	case len(text) > amountLengthLimit:
		return "", fmt.Errorf("the amount is longer than %d characters", amountLengthLimit)
	case twoReadings.MatchString(text) && (mark == Unknown || strings.Contains(text, ",")):
		return "", fmt.Errorf("amount %q could be %s or a fraction; drop the separator, or add a fourth decimal",
			written, dropGroups.Replace(strings.ReplaceAll(text, ".", "")))
	case plain.MatchString(text):
	case decimalPoint.MatchString(text):
		text = dropGroups.Replace(text)
	case decimalComma.MatchString(text):
		text = swapMarks.Replace(text)
	default:
		text = ""
	}
	number, ok := new(big.Rat).SetString(text)
	if !ok {
		return "", fmt.Errorf("amount %q is not a number such as -1234.5", written)
	}
	digits, _ := number.FloatPrec()
	return number.FloatString(digits), nil
}
