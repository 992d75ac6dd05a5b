package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// json PATH PATTERN matches the whole of a field of stdout. In PATH, * takes every item of a list,
// with spaces between, and len is a list's length. A PATH that does not exist fails, even under "!".
func jsonCommand(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) != 2 {
		ts.Fatalf("usage: [!] json PATH PATTERN")
	}
	ts.Check(checkField(ts.ReadFile("stdout"), args[0], args[1], negated))
}

// absent PATH checks that an object in stdout lacks the member that PATH ends with. The object itself must exist.
func absentCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 1 {
		ts.Fatalf("usage: absent PATH")
	}
	ts.Check(checkAbsent(ts.ReadFile("stdout"), args[0]))
}

func checkField(document, path, pattern string, negated bool) error {
	values, err := lookUp(document, strings.Split(path, "."))
	if err != nil {
		return err
	}
	words := make([]string, len(values))
	for i, value := range values {
		text, isString := value.(string)
		if !isString {
			encoded, _ := json.Marshal(value)
			text = string(encoded)
		}
		words[i] = text
	}
	got := strings.Join(words, " ")
	if regexp.MustCompile("(?s)^(?:"+pattern+")$").MatchString(got) == negated {
		return fmt.Errorf("%s is %s", path, got)
	}
	return nil
}

func checkAbsent(document, path string) error {
	steps := strings.Split(path, ".")
	parents, err := lookUp(document, steps[:len(steps)-1])
	if err != nil {
		return err
	}
	for _, parent := range parents {
		object, isObject := parent.(map[string]any)
		if !isObject {
			return fmt.Errorf("%s does not name a member of an object", path)
		}
		if member, has := object[steps[len(steps)-1]]; has {
			return fmt.Errorf("%s is there, and is %v", path, member)
		}
	}
	return nil
}

var errNoSuchPath = errors.New("does not exist")

// lookUp returns the values at a path: at least one, and more only if a step is *.
func lookUp(document string, steps []string) ([]any, error) {
	values := make([]any, 1)
	if err := json.Unmarshal([]byte(document), &values[0]); err != nil {
		return nil, err
	}
	for i, step := range steps {
		var next []any
		for _, value := range values {
			found := children(value, step)
			if len(found) == 0 {
				return nil, fmt.Errorf("%s %w", strings.Join(steps[:i+1], "."), errNoSuchPath)
			}
			next = append(next, found...)
		}
		values = next
	}
	return values, nil
}

// children returns what one step of a path selects in a value.
func children(value any, step string) []any {
	switch value := value.(type) {
	case map[string]any:
		if member, has := value[step]; has {
			return []any{member}
		}
	case []any:
		index, err := strconv.Atoi(step)
		switch {
		case step == "*":
			return value
		case step == "len":
			return []any{len(value)}
		case err == nil && index >= 0 && index < len(value):
			return []any{value[index]}
		}
	}
	return nil
}

const sampleDocument = `{"results": [{"status": "ok", "time_us": null, "output": "hello"}, {"status": "wrong"}], "notes": []}`

func TestJSONCheckFailsOnMissingPath(t *testing.T) {
	for _, path := range []string{"reslts", "reslts.*.status", "results.0.staus", "results.2", "results.-1", "results.*.output",
		"results.0.*", "results.0.len", "results.0.time_us.median", "notes.*"} {
		for _, pattern := range []string{".*", "x", "absent", ""} {
			for _, negated := range []bool{false, true} {
				if err := checkField(sampleDocument, path, pattern, negated); !errors.Is(err, errNoSuchPath) {
					t.Errorf("json %s %q, negated %v: got %v, want a missing path", path, pattern, negated, err)
				}
			}
		}
	}
}

func TestJSONCheckMatchesWholeField(t *testing.T) {
	for _, c := range []struct {
		path, pattern string
		matches       bool
	}{
		{"results.*.status", "ok wrong", true},
		{"results.*.status", "ok", false},
		{"results.0.time_us", "null", true},
		{"results.1", `\{"status":"wrong"\}`, true},
		{"results.len", "2", true},
		{"notes.len", "0", true},
	} {
		plain, negated := checkField(sampleDocument, c.path, c.pattern, false), checkField(sampleDocument, c.path, c.pattern, true)
		if (plain == nil) != c.matches || (negated == nil) == c.matches {
			t.Errorf("json %s %q gives %v, and negated %v", c.path, c.pattern, plain, negated)
		}
	}
}

func TestAbsentCheck(t *testing.T) {
	for path, passes := range map[string]bool{
		"error": true, "results.1.output": true, "results.*.gbps": true,
		"results.0.output": false, "results.*.output": false, "results.0.time_us": false,
		"reslts.0.output": false, "results.2.output": false, "results.0.time_us.median": false,
	} {
		if err := checkAbsent(sampleDocument, path); (err == nil) != passes {
			t.Errorf("absent %s gives %v", path, err)
		}
	}
}
