package source

import (
	"slices"
	"strings"
)

func isWordByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || c >= 0x80
}

// blank removes comments and joins continued lines, keeping every other line at
// its number. In bare, string and character literals are empty too.
func blank(text string) (withStrings, bare string) {
	var kept, emptied strings.Builder
	both := func(s string) { kept.WriteString(s); emptied.WriteString(s) }
	owed := 0 // line breaks to make up for at the end of this line
	for i := 0; i < len(text); {
		rest := text[i:]
		length := 1
		switch c := rest[0]; {
		case strings.HasPrefix(rest, "\\\n"):
			length = 2
		case strings.HasPrefix(rest, "//"):
			length = lengthUpTo(rest, 2, "\n", true) - 1
			if rest[length] != '\n' {
				length++
			}
		case strings.HasPrefix(rest, "/*"):
			length = lengthUpTo(rest, 2, "*/", false)
			both(" ")
		case c == '"' || c == '\'' && !inNumber(text, i):
			length = literalLength(text, i)
			kept.WriteString(strings.ReplaceAll(rest[:length], "\n", " "))
			emptied.WriteString(`""`)
		case c == '\n':
			both(strings.Repeat("\n", owed+1))
			owed = -1
		default:
			both(rest[:1])
		}
		owed += strings.Count(rest[:length], "\n")
		i += length
	}
	return kept.String(), emptied.String()
}

// lengthUpTo returns the length of text through the first closing at or after from, or all of it.
func lengthUpTo(text string, from int, closing string, escapes bool) int {
	for i := from; i < len(text); i++ {
		if escapes && text[i] == '\\' && i+1 < len(text) && (closing != "\n" || text[i+1] == '\n') {
			i++
		} else if strings.HasPrefix(text[i:], closing) {
			return i + len(closing)
		}
	}
	return len(text)
}

// literalLength measures the string or character at text[at]. An unclosed one ends with its line.
func literalLength(text string, at int) int {
	rest := text[at:]
	if open := strings.IndexByte(rest[:min(len(rest), 18)], '('); rest[0] == '"' && at > 0 && text[at-1] == 'R' && open > 0 {
		return lengthUpTo(rest, open, ")"+rest[1:open]+`"`, false)
	}
	line := max(lengthUpTo(rest, 1, "\n", true)-1, 1)
	return lengthUpTo(rest[:line], 1, rest[:1], true)
}

// inNumber reports whether the quote at text[at] separates digits, as in 1'000.
func inNumber(text string, at int) bool {
	start := at
	for start > 0 && (isWordByte(text[start-1]) || text[start-1] == '\'') {
		start--
	}
	return start < at && text[start] >= '0' && text[start] <= '9'
}

// tokens splits a line into words and single marks.
func tokens(line string) (list []string) {
	for i := 0; i < len(line); i++ {
		start := i
		for isWordByte(line[start]) && i+1 < len(line) && isWordByte(line[i+1]) {
			i++
		}
		if line[start] > ' ' {
			list = append(list, line[start:i+1])
		}
	}
	return list
}

// Words lists the words of a piece of CUDA C++, outside its comments and strings.
func Words(code string) []string {
	_, bare := blank(code)
	return slices.DeleteFunc(tokens(bare), func(token string) bool { return !isWordByte(token[0]) })
}

// Bare returns CUDA C++ without its comments, and with its strings emptied. Lines keep their numbers.
func Bare(code string) string {
	_, bare := blank(code)
	return bare
}
