// Package systemd tells systemd when the application is ready and when it is
// stopping, feeds its watchdog, and takes the sockets that it passes. Outside
// systemd it does nothing, so the same binary runs anywhere.
package systemd
