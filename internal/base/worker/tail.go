package worker

import "strings"

// Tail keeps the end of what is written to it.
type Tail struct{ text []byte }

func (t *Tail) Write(data []byte) (int, error) {
	const kept = 1024
	t.text = append(t.text, data...)
	t.text = t.text[max(len(t.text)-kept, 0):]
	return len(data), nil
}

func (t *Tail) String() string { return strings.TrimSpace(strings.ToValidUTF8(string(t.text), "")) }
