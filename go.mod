module github.com/ebb/ebb

go 1.26

require (
	github.com/coreos/go-systemd/v22 v22.7.0 // indirect
	go.uber.org/dig v1.19.0 // indirect
	go.uber.org/fx v1.24.0 // indirect
	go.uber.org/goleak v1.3.0 // indirect
	go.uber.org/multierr v1.10.0 // indirect
	go.uber.org/zap v1.28.0 // indirect
	golang.org/x/sys v0.1.0 // indirect
	pgregory.net/rapid v1.3.0 // indirect
)
