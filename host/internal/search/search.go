// Package search ranks things by how well their names and texts match some words.
package search

import (
	"slices"
	"strings"
	"unicode"
)

// Item is what can be searched of one thing, the most telling first.
type Item struct {
	Name     string
	Tags     []string
	Type     string
	Comments []string
	Texts    []string
	// Within names what holds it, such as a column's table. That narrows a search, but finds nothing by itself.
	Within string
}

// The worth of one word's match. Within a kind of text, closeness adds less than the step to the next kind.
const (
	inWithin = 10 * (iota + 1)
	inText
	inComment
	inType
	inTag
	inName
)

// Ranking keeps the things that match every word.
type Ranking[T any] struct {
	words []string
	found []match[T]
}

type match[T any] struct {
	thing T
	score int
	// text is one that matched, other than a name or a type.
	text string
}

// New returns a ranking for the words of a text.
func New[T any](text string) *Ranking[T] {
	return &Ranking[T]{words: strings.Fields(strings.ToLower(text))}
}

// Offer keeps a thing if its item matches.
func (r *Ranking[T]) Offer(thing T, item Item) {
	m, own := match[T]{thing: thing}, false
	for _, word := range r.words {
		score, text := item.score(word)
		if score == 0 {
			return
		}
		if m.score, own = m.score+score, own || score >= inText; m.text == "" {
			m.text = text
		}
	}
	if own {
		r.found = append(r.found, m)
	}
}

// Best returns the matches, the best first and equal ones as they were offered. Explain is given the text by which
// each was found, if that is not its name or type.
func (r *Ranking[T]) Best(explain func(thing *T, text string)) []T {
	slices.SortStableFunc(r.found, func(a, b match[T]) int { return b.score - a.score })
	things := make([]T, len(r.found))
	for i, m := range r.found {
		if things[i] = m.thing; m.text != "" {
			explain(&things[i], m.text)
		}
	}
	return things
}

func (item Item) score(word string) (score int, text string) {
	name := item.Name
	if at := strings.LastIndexByte(word, '.'); at >= 0 && item.Within != "" && strings.HasSuffix(strings.ToLower(item.Within), word[:at]) {
		name = item.Within + "." + name
	}
	if near := closeness(name, word); near > 0 {
		return inName + near, ""
	}
	if near, tag := closest(item.Tags, word); near > 0 {
		return inTag + near, "tag " + tag
	}
	if strings.EqualFold(item.Type, word) {
		return inType, ""
	}
	if near, comment := closest(item.Comments, word); near > 0 {
		return inComment + near, comment
	}
	if near, text := closest(item.Texts, word); near > 0 {
		return inText + near, text
	}
	if closeness(item.Within, word) > 0 {
		return inWithin, ""
	}
	return 0, ""
}

func closest(texts []string, word string) (best int, which string) {
	for _, text := range texts {
		if near := closeness(text, word); near > best {
			best, which = near, text
		}
	}
	return best, which
}

// closeness is 0 if a text lacks the word, and at most 5.
func closeness(text, word string) int {
	text = strings.ToLower(text)
	switch {
	case !strings.Contains(text, word):
		return 0
	case text == word || strings.HasSuffix(text, "."+word):
		return 5
	case strings.HasPrefix(text, word) || strings.Contains(text, "."+word):
		return 4
	case slices.Contains(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), word):
		return 3
	}
	return 1
}
