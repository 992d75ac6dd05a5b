package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// caseSpec is the part of the spec format that the cases use, with numbers where a spec may have expressions.
type caseSpec struct {
	Source     string
	Params     map[string][]int
	Buffers    map[string]buffer
	TensorMaps map[string]struct {
		Buffer    string
		Dims, Box [2]int
		Swizzle   int
	} `toml:"tensor_maps"`
	Launch []struct {
		Kernel               string
		Grid, Block, Cluster int
		Cooperative          bool
		Args                 []any
	}
}

type buffer struct {
	Type, Expect, Role string
	Size               int
	Fill               any
}

var elementBytes = map[string]int{"i32": 4, "f32": 4, "f16": 2}

// hostSteps restates a case's spec for host/host.cpp. The buffers' contents go into files whose names start with stem.
func hostSteps(c *planted, stem string) (string, error) {
	text, err := os.ReadFile(c.spec)
	if err != nil {
		return "", err
	}
	var s caseSpec
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&s); err != nil {
		return "", fmt.Errorf("%s: %w", c.spec, err)
	}
	var steps strings.Builder
	for name, b := range s.Buffers {
		fmt.Fprintln(&steps, "allocate", name, b.Size*elementBytes[b.Type])
		if b.Fill == nil {
			continue
		}
		content, err := b.content()
		if err != nil {
			return "", fmt.Errorf("%s: buffer %s: %w", c.spec, name, err)
		}
		if err := os.WriteFile(stem+"."+name, content, 0o666); err != nil {
			return "", err
		}
		fmt.Fprintf(&steps, "upload %s %q\n", name, stem+"."+name)
	}
	for name, m := range s.TensorMaps {
		fmt.Fprintln(&steps, "map", name, m.Buffer, elementBytes[s.Buffers[m.Buffer].Type], m.Dims[0], m.Dims[1], m.Box[0], m.Box[1], m.Swizzle)
	}
	for _, l := range s.Launch {
		fmt.Fprintln(&steps, append([]any{"launch", l.Kernel, l.Grid, l.Block, l.Cluster, l.Cooperative, len(l.Args)}, l.Args...)...)
	}
	// A program reads its results, and initcheck looks at that copy too.
	for name, b := range s.Buffers {
		if b.Expect != "" {
			fmt.Fprintln(&steps, "download", name)
		}
	}
	return steps.String(), nil
}

// content has the fill's range, though not kerf's own random numbers. No mistake depends on those.
func (b buffer) content() ([]byte, error) {
	random := rand.New(rand.NewPCG(1, 2))
	fill := fmt.Sprint(b.Fill)
	var low, high int
	_, notIntegers := fmt.Sscanf(fill, "integers(%d, %d)", &low, &high)
	var content []byte
	for range b.Size {
		switch {
		case fill == "0":
			content = append(content, make([]byte, elementBytes[b.Type])...)
		case b.Type == "i32" && notIntegers == nil:
			content = binary.LittleEndian.AppendUint32(content, uint32(low+random.IntN(high-low)))
		case b.Type == "f16" && fill == "uniform(-1, 1)":
			const one, sign = 0x3c00, math.MaxInt16 + 1
			content = binary.LittleEndian.AppendUint16(content, uint16(random.IntN(one)+sign*random.IntN(2)))
		default:
			return nil, fmt.Errorf("the host program has no fill %q for %s", fill, b.Type)
		}
	}
	return content, nil
}
