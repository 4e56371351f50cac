// Package wiring tests, through the public API, how components are provided,
// found, started and closed, and what a user is told about a mistake.
//
// After a change of wording, run go test -update and read the diff of testdata.
package wiring
