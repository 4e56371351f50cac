// Package browser tests the page of modules/inspect in headless Chromium:
//
//	go test -tags browser ./browser/
//
// With -screenshots DIR after that, it keeps a picture of each view.
package browser
