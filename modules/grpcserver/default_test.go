package grpcserver

import (
	"reflect"
	"testing"

	"github.com/ebb/ebb/modules/internal/serving"
)

// It does not bind, since the port may be another program's.
func TestDefaultAddressIsOnLoopback(t *testing.T) {
	s, err := newServer[Service](nil, nil, Config{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(s.endpoint, serving.NewEndpoint("127.0.0.1:50051", nil)) {
		t.Errorf("got %+v", s.endpoint)
	}
}
