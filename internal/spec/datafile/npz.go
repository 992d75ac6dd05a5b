package datafile

import (
	"archive/zip"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"kerf/internal/spec/dtype"
)

// findInNPZ looks into what numpy.savez and savez_compressed write: a ZIP archive of .npy files.
func findInNPZ(file *io.SectionReader, member string, types []dtype.Type) (array, error) {
	entries, err := npzEntries(file)
	if err != nil {
		return array{}, err
	}
	member, err = choose(member, slices.Collect(maps.Keys(entries)))
	if err != nil {
		return array{}, err
	}
	content, err := entries[member].Open()
	if err != nil {
		return array{}, err
	}
	defer content.Close()
	start, err := readStart(content)
	if err != nil {
		return array{}, fmt.Errorf("it is damaged: %w", err)
	}
	a, err := wholeArray(start, int64(entries[member].UncompressedSize64), types)
	a.entry = member
	return a, err
}

// npzEntries returns the arrays by their names.
func npzEntries(file *io.SectionReader) (map[string]*zip.File, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, fmt.Errorf("it is not a .npz file, or is cut short: %w", err)
	}
	entries := map[string]*zip.File{}
	for _, entry := range archive.File {
		if name, isArray := strings.CutSuffix(entry.Name, ".npy"); isArray && name != "" {
			entries[name] = entry
		}
	}
	return entries, nil
}
