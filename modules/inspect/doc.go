// Package inspect shows what is in an application, why its start is slow and
// what its close is waiting for.
//
// [Module] serves one self-contained page on loopback, from before the ordinary
// constructors run until the last ordinary component has closed, and can leave
// that page in a file at exit. [Handler] is the same page for a server of your
// own. [Write] exports an app.Graph, even of an application that never starts.
//
// Only names, places in the source, times and error texts are shown: never a
// component's value, a panic's value or a stack.
package inspect
