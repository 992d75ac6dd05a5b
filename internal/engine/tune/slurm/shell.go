package slurm

import "strings"

// quote makes each word plain text to a shell.
func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		// sbatch refuses a script that has a carriage return before a line feed.
		quoted[i] = "'" + strings.NewReplacer("'", `'\''`, "\r", "\r''").Replace(word) + "'"
	}
	return strings.Join(quoted, " ")
}
