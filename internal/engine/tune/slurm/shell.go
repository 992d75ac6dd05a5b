package slurm

import (
	"strings"
	"unicode"

	"kerf/internal/base/blame"
)

// quote makes each word plain text to a shell.
func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		// sbatch refuses a script that has a carriage return before a line feed.
		quoted[i] = "'" + strings.NewReplacer("'", `'\''`, "\r", "\r''").Replace(word) + "'"
	}
	return strings.Join(quoted, " ")
}

// Words splits text at spaces outside quotes, as a shell does, and expands nothing.
func Words(text string) (words []string, err error) {
	var word strings.Builder
	var open byte
	begun := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == open && open != 0:
			open = 0
		case open == 0 && (c == '\'' || c == '"'):
			open, begun = c, true
		case open == 0 && c <= unicode.MaxASCII && unicode.IsSpace(rune(c)):
			if begun {
				words = append(words, word.String())
			}
			word.Reset()
			begun = false
		default:
			if c == '\\' && i+1 < len(text) && (open == 0 || open == '"' && strings.IndexByte(`"\`, text[i+1]) >= 0) {
				i++
			}
			word.WriteByte(text[i])
			begun = true
		}
	}
	if open != 0 {
		return nil, blame.Input.Errorf("--sbatch %s: a %c is not closed", text, open)
	} else if begun {
		words = append(words, word.String())
	}
	return words, nil
}
