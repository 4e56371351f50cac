//go:build !linux

package main

func hasWriter(string) bool { return false }
