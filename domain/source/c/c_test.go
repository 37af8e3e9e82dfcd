//go:build cgo

package c_test

import (
	"testing"

	"gate/domain/source/c"
	"gate/domain/source/sourcetest"
)

func TestEdges(t *testing.T) { sourcetest.Run(t, c.C, c.CPP) }
