//go:build cgo

package rust_test

import (
	"testing"

	"gate/domain/source/rust"
	"gate/domain/source/sourcetest"
)

func TestEdges(t *testing.T) { sourcetest.Run(t, rust.Language) }
