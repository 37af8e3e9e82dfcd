//go:build cgo

package php

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"gate/domain/source/nominal"
	"gate/domain/text"
)

// predefined matches the classes of PHP and its usual extensions, of which many a repository has namesakes.
var predefined = text.Pattern(`(?i)^(.*(Exception|Error|Iterator)|` +
	`(Array|Curl|DateTime|DOM|Intl|mysqli|PDO|Phar|Reflection|SessionHandler|SimpleXML|Soap|Spl|SQLite3|Weak|XML).*|` +
	`AllowDynamicProperties|Attribute|BackedEnum|Closure|Collator|Countable|DateInterval|DatePeriod|Deprecated|` +
	`Directory|Fiber|finfo|Generator|IteratorAggregate|JsonSerializable|Locale|Normalizer|NumberFormatter|Override|` +
	`Reflector|ReturnTypeWillChange|SensitiveParameter|Serializable|stdClass|Stringable|Throwable|Traversable|` +
	`UnitEnum|ZipArchive)$`)

// undeclared gives the meaning of a name that the repository lacks. A global class that is not PHP's own may be made
// at run time for one of the repository's, by class_alias. So may one under Facades, by Laravel.
func undeclared(namespace string, q nominal.Query) nominal.Match {
	first, _ := utf8.DecodeRuneInString(q.Name)
	isClass := q.Role == nominal.AsType && unicode.IsUpper(first) // any two words in an array are tried as a callable
	if isClass && (namespace == "" && !predefined().MatchString(q.Name) || strings.HasPrefix(namespace, `Facades\`)) {
		return nominal.Match{}
	}
	return nominal.Is(nominal.Outside, q.Name)
}
