package httpserver

import (
	"net/http"
	"reflect"
	"testing"

	"github.com/ebb/ebb/modules/internal/serving"
)

// It does not bind, since the port may be another program's.
func TestDefaultAddressIsOnLoopback(t *testing.T) {
	s := New(http.NotFoundHandler(), Config{}, nil)
	if !reflect.DeepEqual(s.endpoint, serving.NewEndpoint("127.0.0.1:8080", nil)) {
		t.Errorf("got %+v", s.endpoint)
	}
}
