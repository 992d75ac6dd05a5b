package main

import (
	"encoding/binary"
	"fmt"
	"os"
)

// input is what a code's kernel starts with: the graph, and two arrays that the suite's main fills.
type input struct {
	starts, neighbours []int // vertex v has neighbours[starts[v]:starts[v+1]]
	data1, data2       []int
}

func (in *input) vertices() int { return len(in.starts) - 1 }

// readInput reads an .egr file: the counts of vertices and of edges, the starts and the neighbours, all of 32 bits.
func readInput(path string) (*input, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var words []int
	for ; len(content) >= 4; content = content[4:] {
		words = append(words, int(binary.LittleEndian.Uint32(content)))
	}
	if len(words) < 2 || words[0] == 0 || words[1] == 0 || len(words) < 3+words[0]+words[1] {
		return nil, fmt.Errorf("%s is not an .egr file of a graph with edges", path)
	}
	vertices, edges := words[0], words[1]
	in := &input{starts: words[2:][:vertices+1], neighbours: words[3+vertices:][:edges]}
	size := max(vertices, edges)
	random := glibcRandom(2 * (size - 1))
	in.data1, in.data2 = make([]int, size), make([]int, size)
	for i := 1; i < size; i++ {
		in.data1[i] = random[i-1] % vertices
		in.data2[i] = random[size-1+i-1] % edges
	}
	return in, nil
}

// glibcRandom returns the first n values of rand() in a program that never calls srand.
// It is a lagged Fibonacci generator, started by a multiplicative one.
func glibcRandom(n int) (values []int) {
	const long, short, dropped = 31, 3, 344
	state := []uint32{1}
	for i := 1; i < dropped+n; i++ {
		switch {
		case i < long:
			state = append(state, uint32(16807*uint64(state[i-1])%(1<<31-1)))
		case i < long+short:
			state = append(state, state[i-long])
		default:
			state = append(state, state[i-long]+state[i-short])
		}
	}
	for _, word := range state[dropped:] {
		values = append(values, int(word>>1))
	}
	return values
}
