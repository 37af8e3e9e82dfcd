package tool

import "testing"

func TestWithDefault(t *testing.T) {
	for given, want := range map[string]string{
		``:               `{"key":"new"}`,
		`null`:           `{"key":"new"}`,
		`{"key": null}`:  `{"key":"new"}`,
		`{"a": 1}`:       `{"a":1,"key":"new"}`,
		`{"key": "own"}`: `{"key":"own"}`,
		`[1`:             `[1`,
	} {
		if got := WithDefault([]byte(given), "key", "new"); string(got) != want {
			t.Errorf("%s gave %s, want %s", given, got, want)
		}
	}
}
