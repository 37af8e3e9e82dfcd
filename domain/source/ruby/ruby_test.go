//go:build cgo

package ruby_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gate/domain/source/ruby"
	"gate/domain/source/sourcetest"
)

func TestEdges(t *testing.T) { sourcetest.Run(t, ruby.Language) }

func TestTangledCodeSparesTheRest(t *testing.T) {
	var code strings.Builder
	code.WriteString("class Ping < Pong; include Ping; def a = b; def b = a.a; end\nclass Pong < Ping; end\nA = B\nB = A\n")
	for i := range 1000 {
		fmt.Fprintf(&code, "module M%d; include M%d, M%d; def m = super.m; end\nV%[1]d = V%[2]d.v\n", i, i+1, i+2)
	}
	fmt.Fprintf(&code, "%s1%s\ndef last = Ping.new.a\n", strings.Repeat("[", 5000), strings.Repeat("]", 5000))
	catalog, err := sourcetest.Extract(map[string][]byte{"a.rb": []byte(code.String())}, ruby.Language)
	if err != nil {
		t.Fatal(err)
	}
	if want := "a.rb#last -> a.rb#Ping.a"; !slices.Contains(catalog.Edges(), want) {
		t.Errorf("missing: %s", want)
	}
}
