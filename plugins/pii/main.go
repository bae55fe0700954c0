// Command pii is a weft plugin that masks, hashes and redacts personal data.
package main

import "github.com/weft/weft/abi/guest"

func plugin() *guest.Plugin {
	column := guest.Property{Name: "column", Description: "The column to replace.", Type: guest.PropertyColumn, Required: true}
	return &guest.Plugin{
		Description: "Masks, hashes and redacts personal data.",
		Classes: []guest.Class{{
			Name:        "mask",
			Description: "Keeps a value's first character, and the domain of an email address.",
			Properties:  []guest.Property{column},
			Plan:        planMask,
		}, {
			Name:        "hash",
			Description: "Replaces a value with its HMAC-SHA256 in hexadecimal, which can still be joined and counted.",
			Properties:  []guest.Property{column, {Name: "key", Description: "The secret key.", Required: true, Secret: true}},
			Plan:        planHash,
		}, {
			Name:        "redact",
			Description: "Replaces every value with the same text.",
			Properties:  []guest.Property{column, {Name: "with", Description: "The text.", Default: "[REDACTED]"}},
			Plan:        planRedact,
		}},
		Functions: []guest.Function{{
			Name:        "mask",
			Description: "Keeps a value's first character, and the domain of an email address.",
			Args:        []string{"text string"},
			Result:      "string",
			Call: func(_ int, args []*guest.Column, out *guest.Builder) error {
				mask(args[0], out)
				return nil
			},
		}},
	}
}

func init() { guest.Register(plugin()) }

func main() {}
