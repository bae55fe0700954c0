package guest

import "strconv"

// ReadFile returns a file of the folder that an administrator has granted the extension, by a name such as
// "models/words.txt". Package os sees the same folder at /data. In a test the folder is
// testdata.
func ReadFile(name string) ([]byte, error) {
	var content []byte
	for {
		size := readFile(name, content)
		if size < 0 {
			return nil, failure("cannot read " + strconv.Quote(name))
		}
		if size <= len(content) {
			return content[:size], nil
		}
		content = make([]byte, size)
	}
}
