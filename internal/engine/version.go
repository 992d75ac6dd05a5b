package engine

import (
	"runtime"
	"runtime/debug"

	"kerf/internal/compile/bundle"
	"kerf/internal/result"
	"kerf/internal/spec"
)

// Release describes this build of kerf.
type Release struct {
	// Formats holds the newest version of each file format that it reads.
	Formats  map[string]int `json:"formats"`
	Platform string         `json:"platform"`
	// Version is the tag or commit that Go stamped on the binary.
	Version string `json:"version"`
}

// Version needs no Engine.
func Version() Release {
	r := Release{
		Formats:  map[string]int{"spec": spec.Format, "result": result.Format, "bundle": bundle.Format},
		Platform: runtime.GOOS + "/" + runtime.GOARCH, Version: "devel",
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		r.Version = info.Main.Version
	}
	return r
}
