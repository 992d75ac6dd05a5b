package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"slices"
	"strings"

	"kerf/internal/base/human"
	"kerf/internal/base/workspace"
	"kerf/internal/result"
)

//go:embed page
var pageFiles embed.FS

// scripts become one module, in this order.
var scripts = []string{"dom.js", "format.js", "address.js", "table.js", "filter.js", "grid.js", "axis.js", "chart.js", "results.js",
	"throughput.js", "parameters.js", "energy.js", "tuning.js", "roofline.js", "diagnosis.js", "memory.js", "comparison.js", "main.js"}

// Input is the results for one section of a page.
type Input struct {
	Workspace workspace.Workspace // in which the sources of a diagnosis are looked for
	Paths     []string            // several for a tuning's shards
	*result.File
}

// HTML returns a page that needs no other file. All that came from the inputs is in one block of JSON,
// which the scripts show as text; the page's policy lets nothing else run, and nothing load.
func HTML(inputs []Input) ([]byte, error) {
	var sections []*section
	for _, in := range inputs {
		s, err := newSection(in)
		if err != nil {
			return nil, err
		}
		sections = append(sections, s)
	}
	data, err := json.Marshal(sections) // it escapes every <
	if err != nil {
		return nil, fmt.Errorf("writing the page: %w", err)
	}
	title := sections[0].Title
	if len(sections) > 1 {
		title += " and " + human.Of(len(sections)-1, "other")
	}
	style, script := embedded("page.css"), embedded(scripts...)
	fill := strings.NewReplacer(
		"{{title}}", html.EscapeString(title),
		"{{style}}", style, "{{style digest}}", policyDigest(style),
		"{{script}}", script, "{{script digest}}", policyDigest(script),
	)
	before, after, _ := strings.Cut(embedded("page.html"), "{{data}}")
	return slices.Concat([]byte(fill.Replace(before)), data, []byte(fill.Replace(after))), nil
}

func embedded(names ...string) (text string) {
	for _, name := range names {
		data, err := pageFiles.ReadFile("page/" + name)
		if err != nil {
			panic(err)
		}
		// A browser takes digests of text with Unix line ends, whatever a checkout made of them.
		text += strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	return text
}

func policyDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
