//go:build cgo

package python_test

import (
	"testing"

	"gate/domain/source/python"
	"gate/domain/source/sourcetest"
)

func TestEdges(t *testing.T) { sourcetest.Run(t, python.Language) }
