//go:build cgo

package php_test

import (
	"testing"

	"gate/domain/source/php"
	"gate/domain/source/sourcetest"
)

func TestEdges(t *testing.T) { sourcetest.Run(t, php.Language) }
