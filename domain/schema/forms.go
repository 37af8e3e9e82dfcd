package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"
)

// Strict returns a copy of s in the form that enforced model output needs:
// objects are closed, every property is required, and optional ones may be null.
func Strict(s *Schema) *Schema {
	strict := *s
	strict.Default = nil
	if s.Items != nil {
		strict.Items = Strict(s.Items)
	}
	if s.Type != "object" {
		return &strict
	}
	strict.Properties, strict.Required, strict.AdditionalProperties = jsonschema.NewProperties(), nil, jsonschema.FalseSchema
	for name, property := range s.Properties.FromOldest() {
		property = Strict(property)
		if !slices.Contains(s.Required, name) {
			property = &Schema{AnyOf: []*Schema{property, {Type: "null"}}}
		}
		strict.Properties.Set(name, property)
		strict.Required = append(strict.Required, name)
	}
	return &strict
}

// Abridged returns s for a listing, where room is short. The items of a list that is tagged x-abridged,
// since the listing has their like elsewhere, name only their required properties.
func Abridged(s *Schema) *Schema {
	short := *s
	if s.Properties != nil {
		short.Properties = jsonschema.NewProperties()
		for name, property := range s.Properties.FromOldest() {
			short.Properties.Set(name, Abridged(property))
		}
	}
	if s.Extras["x-abridged"] != nil {
		short.Extras, short.Items = nil, &Schema{Type: s.Items.Type, Properties: jsonschema.NewProperties()}
		for _, name := range s.Items.Required {
			short.Items.Properties.Set(name, s.Items.Properties.Value(name))
		}
	}
	return &short
}

// Undescribed returns a copy of s without descriptions. A list that is tagged x-abridged keeps its own,
// which says where the rest is.
func Undescribed(s *Schema) *Schema {
	bare := *s
	if s.Extras["x-abridged"] == nil {
		bare.Description = ""
	}
	if s.Items != nil {
		bare.Items = Undescribed(s.Items)
	}
	if s.Properties != nil {
		bare.Properties = jsonschema.NewProperties()
		for name, property := range s.Properties.FromOldest() {
			bare.Properties.Set(name, Undescribed(property))
		}
	}
	return &bare
}

// Prose describes an object's schema as a nested list, for a model that cannot be given the schema.
func Prose(s *Schema) string {
	var b strings.Builder
	writeProse(&b, s, "")
	return b.String()
}

func writeProse(b *strings.Builder, s *Schema, indent string) {
	for name, property := range s.Properties.FromOldest() {
		shape, element := property.Type, property
		if property.Items != nil {
			shape, element = "array of "+property.Items.Type+"s", property.Items
		}
		if len(property.Enum) > 0 {
			shape = fmt.Sprintf("one of %q", property.Enum)
		}
		if !slices.Contains(s.Required, name) {
			shape += ", optional"
		}
		if property.Default != nil {
			shape += fmt.Sprintf(", %v by default", property.Default)
		}
		fmt.Fprintln(b, strings.TrimRight(fmt.Sprintf("%s- %q (%s) %s",
			indent, name, shape, property.Description), " "))
		if element.Type == "object" {
			writeProse(b, element, indent+"  ")
		}
	}
}

// Enum returns the schema of a string with one of the given values.
func Enum[T ~string](values ...T) *Schema {
	s := &Schema{Type: "string"}
	for _, value := range values {
		s.Enum = append(s.Enum, string(value))
	}
	return s
}
