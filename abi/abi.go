// Package abi is the contract between weft and its WebAssembly plugins, as docs/abi.md specifies it: the
// control messages, the layout of batches, and the checks that a host makes on whatever a guest sends.
// Plugin authors use package guest instead.
package abi

// Version is what a module's ExportVersion returns.
const Version = 1

// The names of a module's exports and of its imports.
const (
	ExportVersion  = "weft_abi_version" // () -> version
	ExportBuffer   = "weft_buffer"      // (size) -> ptr
	ExportCall     = "weft_call"        // (op, ptr, size) -> status
	ImportModule   = "weft"
	ImportSend     = "send"      // (what, ptr, size)
	ImportReadFile = "read_file" // (name, name size, ptr, size) -> file size
)

// The operations of ExportCall.
const (
	OpDescribe = 1 + iota
	OpPlan
	OpOpen
	OpSide
	OpProcess
	OpFlush
	OpFunction
)

// The results of ExportCall.
const (
	StatusDone = iota
	StatusFailed
	StatusUnknownOp
)

// What a guest passes to ImportSend.
const (
	SendReply = 1 + iota
	SendBatch
	SendLog
	SendError
)

const (
	// Alignment is the multiple at which a lent buffer, and each buffer that the host writes in it, starts.
	Alignment = 16
	// BatchSize is the size of the batch struct.
	BatchSize = 24

	callSize   = 24
	columnSize = 32
	maxDepth   = 64
	maxMessage = 16 << 20
)

// Module is the reply to OpDescribe.
type Module struct {
	Description string
	Classes     []Class
	Functions   []Function
}

// Class describes a transformation that a custom node can run.
type Class struct {
	Name, Description    string
	Properties           []Property
	MinInputs, MaxInputs int  // at least 1 once decoded
	NeedsOutput          bool // the node must have an output key
	AnyProperties        bool // it also takes properties that it does not declare
}

// Function describes a scalar function.
type Function struct {
	Name, Description string
	Args              []Field
	Result            Type
	Volatile          bool // equal arguments may give different results
}

// Request is what OpPlan and OpOpen carry.
type Request struct {
	Class      string
	Properties []Value
	Inputs     []Input
	Output     []Field // the node's output key, if it has one
	Context    Context
	Undeclared string // for a class with AnyProperties: a JSON object, or empty
}

// Input is one input of a node, with all its columns.
type Input struct {
	Name    string
	Columns []Field
}

// Context says where and when a class runs.
type Context struct {
	Pipeline, Domain, Node, RunID string
	RunTime                       int64 // microseconds since 1970, UTC
	TimeZone                      string
}

// Shape says how the rows that a class sends relate to those that it gets.
type Shape uint32

// The shapes.
const (
	ShapeColumns Shape = 1 + iota // a row for each row; other columns pass through
	ShapeRows                     // any rows, with a new schema
	ShapeIndexed                  // any rows; other columns are copied from each one's source row
)

// State says which rows must meet in one instance.
type State uint32

// The states.
const (
	StateNone State = iota
	StatePerKey
	StateGlobal
)

// Plan is the reply to OpPlan.
type Plan struct {
	Shape       Shape
	State       State
	Inputs      []Use // one for each input
	Outputs     []Output
	WholeGroups bool // a group never spans calls
}

// Use says what a class needs of one input, by column number. An input after the first that has no
// keys is a side input.
type Use struct {
	Reads, Keys []int
	Order       []Order
}

// Order is one sort key.
type Order struct {
	Column                int
	Descending, NullsLast bool
}

// Output is a column that a class sends. With no Sources it derives from every column that is read.
type Output struct {
	Field
	Sources []Source
}

// Source is a column of an input.
type Source struct{ Input, Column int }

// Level is the severity of a Log.
type Level uint32

// The levels.
const (
	LevelDebug Level = iota
	LevelInfo
	LevelWarning
	LevelError
)

// Log is a line for the run's log.
type Log struct {
	Level Level
	Text  string
}

// Error is a guest's reason for failing. With HasRow it is about a row of the current batch of Input.
type Error struct {
	Text       string
	HasRow     bool
	Row, Input int
	Property   string // the property at fault, if any
}

func (e *Error) Error() string { return e.Text }
