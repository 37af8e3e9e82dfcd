// Package schema derives JSON Schemas from Go structs, and reads and writes
// JSON by them.
package schema

import (
	"bytes"
	"encoding/json"
	"reflect"

	"github.com/invopop/jsonschema"
)

// A Schema describes a JSON value.
type Schema = jsonschema.Schema

// For returns T's schema in the plain form that every client takes: no
// references and no unions. A field is required unless it is omitted when
// empty. Objects stay open, since results grow and clients add arguments.
func For[T any]() *Schema {
	reflector := jsonschema.Reflector{DoNotReference: true, Anonymous: true, AllowAdditionalProperties: true}
	s := reflector.ReflectFromType(reflect.TypeFor[T]())
	s.Version = ""
	return s
}

// Encode returns v as JSON that fits its schema, in which a list is never null.
func Encode[T any](v T) ([]byte, error) {
	fillLists(reflect.ValueOf(&v).Elem())
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // escapes would only cost a model tokens
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

func fillLists(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		fillLists(v.Elem())
	case reflect.Struct:
		for _, field := range v.Fields() {
			fillLists(field)
		}
	case reflect.Slice:
		if v.IsNil() && v.CanSet() {
			v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		}
		for i := range v.Len() {
			fillLists(v.Index(i))
		}
	}
}
