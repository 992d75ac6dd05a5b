package searchspace

import (
	"regexp"
	"strings"
	"testing"

	"kerf/internal/base/blame"
	"kerf/internal/device"
	"kerf/internal/spec"
)

const goodSpace = "tile 64 128 32\nload_latency 2 5\nstore_latency 8\n"

func TestParse(t *testing.T) {
	axes, err := Parse("s.conf", "# a title\n\n\tstore_latency +1#one\n"+goodSpace+"tile  1\t2 03")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, axis := range axes {
		got = append(got, strings.Join(axis.Names, ",")+"="+axis.Values.String())
	}
	if want := "TILE_BLOCK_M,TILE_BLOCK_N,TILE_BLOCK_K=[[64, 128, 32], [1, 2, 3]] LOAD_LATENCY=[[2], [5]] STORE_LATENCY=[[1], [8]]"; strings.Join(got, " ") != want {
		t.Errorf("got %s", got)
	}
	for _, c := range [][3]string{
		{"64 128 32", "64 128", `^s.conf:1: tile has 2 values: write tile M N K`},
		{"64 128 32", "1 2 3 4 5 6", `:1: tile has 6 values`},
		{"2 5", "", `:2: load_latency has 0 values`},
		{"2 5", "2,5", `:2: load_latency takes positive integers .* not "2,5"`},
		{"2 5", "0", `:2: .* not "0"`},
		{"2 5", "-1", `:2: .* not "-1"`},
		{"2 5", "2.5", `:2: .* not "2.5"`},
		{"2 5", "2147483648", `:2: .* below 2\*\*31`},
		{"2 5", strings.Repeat("1 ", mostSpaceValues+1), `:2: load_latency has over 10,000 entries`},
		{"store_latency", "store_latncy", `:3: a line cannot start with "store_latncy".* store_latency`},
		{"tile", "# tile", `^s.conf: it has no tile line`},
		{"load", "#", `no load_latency line`},
		{"store", "#", `no store_latency line`},
	} {
		if _, err := Parse("s.conf", strings.Replace(goodSpace, c[0], c[1], 1)); err == nil || !regexp.MustCompile(c[2]).MatchString(err.Error()) {
			t.Errorf("got %v, want %s", err, c[2])
		}
	}
}

func FuzzSpace(f *testing.F) {
	f.Add(goodSpace)
	f.Fuzz(func(t *testing.T, text string) {
		axes, err := Parse("s.conf", text)
		if err != nil && blame.Of(err) != blame.Input {
			t.Fatal(err)
		}
		if _, err := (&spec.Spec{Params: axes}).Space(device.Info{}, nil, nil); err != nil {
			t.Errorf("the file was accepted, and gives %v", err)
		}
	})
}
