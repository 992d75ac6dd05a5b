// Package examples holds the specs that kerf init writes out.
package examples

import "embed"

// Files has a folder for each example.
//
//go:embed */*
var Files embed.FS
