package health

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/ebb/ebb/modules/internal/serving"
)

const (
	defaultAddr = "127.0.0.1:8081"
	// Under the kubelet's one second, so that it hears which check is slow.
	defaultCheckTimeout = 800 * time.Millisecond
	kubernetesDelay     = 5 * time.Second
)

// Config holds the admin server's settings. The zero value serves on
// 127.0.0.1:8081.
type Config struct {
	// Addr is the TCP address to bind; port 0 picks a free port. A kubelet
	// cannot reach loopback, so a pod needs an address such as ":8081".
	Addr string
	// Listener, if not nil, is served in place of Addr. The server closes it.
	Listener net.Listener
	// DrainDelay is how long the application goes on serving after /readyz
	// begins to fail, so that load balancers can notice. The default is 5 s
	// under Kubernetes and none elsewhere; a negative value means none. It is
	// shortened if it would take more than half of the time that its step has.
	DrainDelay time.Duration
	// CheckTimeout limits each check. The default is 800 ms.
	CheckTimeout time.Duration
}

func (c Config) validate() error {
	err := serving.CheckAddr("health", c.Addr, c.Listener)
	if c.CheckTimeout < 0 {
		err = errors.Join(err, fmt.Errorf("health: CheckTimeout is negative: %v", c.CheckTimeout))
	}
	return err
}

func (c Config) withDefaults() Config {
	c.Addr = cmp.Or(c.Addr, defaultAddr)
	c.CheckTimeout = cmp.Or(c.CheckTimeout, defaultCheckTimeout)
	if c.DrainDelay == 0 && os.Getenv("KUBERNETES_SERVICE_HOST") != "" {
		c.DrainDelay = kubernetesDelay
	}
	return c
}
