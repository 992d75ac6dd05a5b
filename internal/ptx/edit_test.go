package ptx

import (
	"strings"
	"testing"
)

func TestKeepKernelsEmptiesTheOthersAndKeepsTheLines(t *testing.T) {
	const text = `.version 8.0
.target sm_90
.address_size 64
.visible .entry first()
{
	{ bar.sync 1; }
	ret;
}
.visible .entry second()
{
	bar.sync 2;
	ret;
}
`
	m, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	kept := m.KeepKernels(text, []string{"second"})
	after, err := Parse([]byte(kept))
	if err != nil || strings.Contains(kept, "sync 1") || after.Functions["second"].Body[0].Line != m.Functions["second"].Body[0].Line {
		t.Fatal(err, kept)
	}
}
