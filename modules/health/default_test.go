package health

import "testing"

// It does not bind, since the port may be another program's.
func TestDefaultAddressIsOnLoopback(t *testing.T) {
	if got := (Config{}).withDefaults().Addr; got != "127.0.0.1:8081" {
		t.Errorf("got %s", got)
	}
}
