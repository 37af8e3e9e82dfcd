package server

import (
	"cmp"
	"runtime/debug"
)

// release is set by the linker in a release build.
var release string

// Version returns the version of this build.
func Version() string {
	var module string
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main.Version
	}
	return cmp.Or(release, module, "(devel)")
}
