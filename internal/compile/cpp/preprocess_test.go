package cpp

import (
	"strings"
	"testing"
)

// files has the user's headers. Any macro that starts with __ is in doubt.
type files map[string]string

func (f files) Open(include Include) (*File, string, error) {
	if text, found := f[include.Name]; found {
		return &File{Path: include.Name, ID: include.Name, Text: text}, "", nil
	}
	return nil, "", nil
}

func (f files) Has(include Include) (found, sure bool) { return f[include.Name] != "", true }

func (files) Guess(macro string) (int64, string) {
	if strings.HasPrefix(macro, "__") {
		return 0, "which is reserved"
	}
	return 0, ""
}

var headers = files{"once.h": "#pragma once\nonce", "guard.h": "#ifndef __GUARD\n#define __GUARD\nguard\n#endif", "self.h": `#include "self.h"`}

func preprocess(text string) (*Output, error) {
	return Preprocess(headers, "#define GIVEN 3\n", &File{Path: "k.cu", Text: text})
}

func words(tokens []Token) string {
	var list []string
	for _, t := range tokens {
		list = append(list, t.Text)
	}
	return strings.Join(list, " ")
}

func TestExpansion(t *testing.T) {
	for text, want := range map[string]string{
		"#define A A + B\n#define B A\nA":                                                             "A + A",
		"#define F(x) x(1)\n#define G(x) [x]\nF(G) F":                                                 "[ 1 ] F",
		"#define ID(x) x\n#define LATER ID\nLATER\n(GIVEN)":                                           "3",
		"#define CAT(a, b, c) a##b##c\nCAT(x, , GIVEN) CAT(, , ) CAT(GI, V, EN) CAT(,+,=)":            "xGIVEN 3 +=",
		"#define S(x) #x\n#define X(x) S(x)\nS(GIVEN  \"a\") X(GIVEN)":                                `"GIVEN \"a\"" "3"`,
		"#define P(f, ...) p(f, ##__VA_ARGS__)\nP(a) P(a, b, c)":                                      "p ( a ) p ( a , b , c )",
		"#define P(f, rest...) f __VA_OPT__(: rest)\nP(a) P(a, (b, c))":                               "a a : ( b , c )",
		"#define SPACED (x) y\nSPACED":                                                                "( x ) y",
		"a /* #if\n */ b // c \\\n d\nR\"x(\n#if )\" )x\" 1'000 '\"' e\\\nf":                          "a b R\"x(\n#if )\" )x\" 1'000 '\"' ef",
		"#if GIVEN * 2 == 6 && !defined NONE && -1 < 0 && !(-1 < 0u)\nyes\n#endif":                    "yes",
		"#if 0\n#if 1\nno\n#else\nno\n#endif\n#elif 1 ? 0x10 >> 4 : 1 / 0\nyes\n#else\n#endif":        "yes",
		"#if __has_include(<once.h>) && !__has_include(\"none.h\")\nyes\n#endif":                      "yes",
		"#define H <once.h>\n#include H\n#include \"once.h\"\n#include <guard.h>\n#include <guard.h>": "once guard",
		"#define F(x) x\nF(a\n#if 0\nb\n#endif\n)\n#undef F\nF(c)":                                    "a F ( c )",
	} {
		if out, err := preprocess(text); err != nil || words(out.Tokens) != want {
			t.Errorf("%q gave %q and %v, want %q", text, words(out.Tokens), err, want)
		}
	}
}

func TestDoubtsReachAllThatDependsOnThem(t *testing.T) {
	out, err := preprocess(`
#ifdef __A
skipped
#define SKIPPED_MACRO
#elif 1
taken
#define TAKEN_MACRO
#else
impossible
#endif
#if 0 && __B || 1 || __C
sure
#endif
SKIPPED_MACRO TAKEN_MACRO plain
#ifndef SKIPPED_MACRO
indirect
#endif`)
	if err != nil {
		t.Fatal(err)
	}
	var doubtful []string
	for _, piece := range out.Pieces {
		if doubt := piece.BranchDoubt + piece.MacroDoubt; piece.Kind == Code && doubt == "k.cu:2 tests __A, which is reserved" {
			doubtful = append(doubtful, piece.Text)
		} else if piece.Kind == Code && doubt != "" {
			t.Errorf("%s has the doubt %q", piece.Text, doubt)
		}
	}
	if got := strings.Join(doubtful, " "); got != "taken SKIPPED_MACRO TAKEN_MACRO indirect" {
		t.Errorf("in doubt: %s", got)
	}
	if len(out.Alternatives) != 1 || words(out.Alternatives[0].Tokens) != "skipped" {
		t.Errorf("alternatives: %v", out.Alternatives)
	}
}

func TestItGivesUpWithAReason(t *testing.T) {
	for text, want := range map[string]string{
		"\n#error no":         "k.cu:2 has #error no",
		"#if 1":               "k.cu:1 has no #endif",
		"#define F(x)\nF(":    "never closed",
		`#include "self.h"`:   "cannot follow",
		"#include_next <a.h>": "has #include_next",
		"#define C(x) x##x\n#define T(x) C(x)\n" + strings.Repeat("T(", 40) + "x" + strings.Repeat(")", 40): "too much text",
	} {
		if _, err := preprocess(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}
