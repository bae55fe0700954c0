//go:build unix

package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"
)

const repository = "../.."

// docPage is a Markdown file of the manual.
type docPage struct {
	// path is from the repository.
	path   string
	blocks []docBlock
	// prose has the page's lines, with those of blocks left empty.
	prose []string
}

// docBlock is a fenced block, with what the markers above it say. docs/contributing.md lists them.
type docBlock struct {
	line           int
	language, text string
	markers        map[string]string
}

func (b docBlock) has(marker string) bool {
	_, found := b.markers[marker]
	return found
}

func readDocPages(t *testing.T) (pages []docPage) {
	paths := []string{"README.md"}
	err := fs.WalkDir(os.DirFS(repository), "docs", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(filepath.Join(repository, path))
		if err != nil {
			t.Fatal(err)
		}
		page, err := parseDocPage(path, string(text))
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, page)
	}
	return pages
}

func parseDocPage(path, text string) (docPage, error) {
	marker := regexp.MustCompile(`^<!-- test: (?:(run)|(file|needs|from|not run):? (\S.*?)) -->$`)
	page, markers := docPage{path: path}, map[string]string{}
	var open *docBlock
	for i, line := range strings.Split(text, "\n") {
		page.prose = append(page.prose, "")
		trimmed := strings.TrimSpace(line)
		switch language, isFence := strings.CutPrefix(trimmed, "```"); {
		case isFence && open == nil:
			open, markers = &docBlock{line: i + 1, language: language, markers: markers}, map[string]string{}
		case isFence:
			page.blocks, open = append(page.blocks, *open), nil
		case open != nil:
			open.text += line + "\n"
		case marker.MatchString(trimmed):
			match := marker.FindStringSubmatch(trimmed)
			markers[match[1]+match[2]] = match[3]
		case strings.HasPrefix(trimmed, "<!-- test"), trimmed != "" && len(markers) > 0:
			return page, fmt.Errorf("%s:%d: a marker is misspelt, or has no block below it", path, i+1)
		default:
			page.prose[i] = line
		}
	}
	if open != nil {
		return page, fmt.Errorf("%s:%d: the block is not closed", path, open.line)
	}
	return page, nil
}

// anchors returns the names that GitHub gives the headings.
func (p docPage) anchors() map[string]bool {
	heading, link := regexp.MustCompile(`^#+ +(.*)`), regexp.MustCompile(`\]\([^)]*\)`)
	anchors := map[string]bool{}
	for _, line := range p.prose {
		match := heading.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		plain := strings.Map(func(r rune) rune {
			if r == ' ' {
				return '-'
			} else if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_' {
				return unicode.ToLower(r)
			}
			return -1
		}, link.ReplaceAllString(match[1], ""))
		anchor := plain
		for n := 1; anchors[anchor]; n++ {
			anchor = fmt.Sprint(plain, "-", n)
		}
		anchors[anchor] = true
	}
	return anchors
}

// codeSpan may run over the end of a line.
var codeSpan = regexp.MustCompile("``.+?``|`[^`]+`")

func TestDocsLinks(t *testing.T) {
	pages, anchors := readDocPages(t), map[string]map[string]bool{}
	for _, page := range pages {
		anchors[page.path] = page.anchors()
	}
	link, count := regexp.MustCompile(`\]\(([^)#\s]*)(?:#([^)\s]*))?\)`), 0
	for _, page := range pages {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(strings.Join(page.prose, "\n"), "code"), -1) {
			target := page.path
			if strings.Contains(match[1], ":") {
				continue // on another site
			} else if count++; match[1] != "" {
				target = filepath.Join(filepath.Dir(page.path), match[1])
			}
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page.path, target)
			} else if match[2] != "" && !anchors[target][match[2]] {
				t.Errorf("%s links to #%s, which %s lacks", page.path, match[2], target)
			}
		}
	}
	if t.Logf("%d links", count); count == 0 {
		t.Error("no link was found")
	}
}
