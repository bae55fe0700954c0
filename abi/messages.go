package abi

import "strconv"

func (m *Module) walk(c *coder) {
	list(c, 1, &m.Classes, (*coder).class)
	list(c, 2, &m.Functions, (*coder).function)
	c.text(3, &m.Description)
}

func (c *coder) class(tag uint32, v *Class) {
	c.message(tag, func(c *coder) {
		c.text(1, &v.Name)
		c.text(2, &v.Description)
		list(c, 3, &v.Properties, (*coder).property)
		c.count(4, &v.MinInputs)
		c.count(5, &v.MaxInputs)
		c.flag(6, &v.NeedsOutput)
		if c.reading || v.AnyProperties {
			c.flag(16, &v.AnyProperties)
		}
	})
	store(c, &v.MinInputs, max(v.MinInputs, 1))
	if v.MaxInputs == 0 {
		store(c, &v.MaxInputs, v.MinInputs)
	}
}

func (c *coder) property(tag uint32, v *Property) {
	c.message(tag, func(c *coder) {
		c.text(1, &v.Name)
		c.text(2, &v.Description)
		enum(c, 3, &v.Type)
		c.flag(4, &v.Required)
		c.flag(5, &v.Secret)
		if c.reading && c.tag == 6 {
			v.Default = &Value{}
		}
		if v.Default != nil {
			c.value(6, v.Default)
		}
	})
}

func (c *coder) function(tag uint32, v *Function) {
	result := Field{Type: v.Result}
	c.message(tag, func(c *coder) {
		c.text(1, &v.Name)
		c.text(2, &v.Description)
		list(c, 3, &v.Args, (*coder).field)
		c.field(4, &result)
		c.flag(5, &v.Volatile)
	})
	store(c, &v.Result, result.Type)
}

func (c *coder) field(tag uint32, v *Field) {
	if c.reading && c.tag != tag {
		return
	}
	if c.reading && c.depth > maxDepth {
		c.fail("a type nests more than " + strconv.Itoa(maxDepth) + " deep")
		return
	}
	c.depth++
	c.message(tag, func(c *coder) {
		c.text(1, &v.Name)
		enum(c, 2, &v.Type.Kind)
		c.count(3, &v.Type.Precision)
		c.count(4, &v.Type.Scale)
		list(c, 5, &v.Type.Children, (*coder).field)
	})
	c.depth--
	if c.reading && c.err == nil {
		c.err = v.Type.check()
	}
}

func (c *coder) value(tag uint32, v *Value) {
	c.message(tag, func(c *coder) {
		c.text(1, &v.Name)
		list(c, 2, &v.Texts, (*coder).text)
		c.int64(3, &v.Int)
		c.float(4, &v.Float)
		c.flag(5, &v.Bool)
		list(c, 6, &v.Columns, (*coder).count)
	})
}

func (r *Request) walk(c *coder) {
	c.text(1, &r.Class)
	list(c, 2, &r.Properties, (*coder).value)
	list(c, 3, &r.Inputs, (*coder).input)
	list(c, 4, &r.Output, (*coder).field)
	c.message(5, r.Context.fields)
	if c.reading || r.Undeclared != "" {
		c.text(16, &r.Undeclared)
	}
}

func (c *coder) input(tag uint32, v *Input) {
	c.message(tag, func(c *coder) {
		c.text(1, &v.Name)
		list(c, 2, &v.Columns, (*coder).field)
	})
}

func (x *Context) fields(c *coder) {
	c.text(1, &x.Pipeline)
	c.text(2, &x.Domain)
	c.text(3, &x.Node)
	c.text(4, &x.RunID)
	c.int64(5, &x.RunTime)
	c.text(6, &x.TimeZone)
}

func (p *Plan) walk(c *coder) {
	enum(c, 1, &p.Shape)
	enum(c, 2, &p.State)
	list(c, 3, &p.Inputs, (*coder).use)
	list(c, 4, &p.Outputs, (*coder).output)
	c.flag(5, &p.WholeGroups)
}

func (c *coder) use(tag uint32, v *Use) {
	c.message(tag, func(c *coder) {
		list(c, 1, &v.Reads, (*coder).count)
		list(c, 2, &v.Keys, (*coder).count)
		list(c, 3, &v.Order, (*coder).order)
	})
}

func (c *coder) order(tag uint32, v *Order) {
	c.message(tag, func(c *coder) {
		c.count(1, &v.Column)
		c.flag(2, &v.Descending)
		c.flag(3, &v.NullsLast)
	})
}

func (c *coder) output(tag uint32, v *Output) {
	c.message(tag, func(c *coder) {
		c.field(1, &v.Field)
		list(c, 2, &v.Sources, (*coder).source)
	})
}

func (c *coder) source(tag uint32, v *Source) {
	c.message(tag, func(c *coder) {
		c.count(1, &v.Input)
		c.count(2, &v.Column)
	})
}

func (l *Log) walk(c *coder) {
	enum(c, 1, &l.Level)
	c.prose(2, &l.Text)
}

func (e *Error) walk(c *coder) {
	c.prose(1, &e.Text)
	if c.reading && c.tag == 2 {
		e.HasRow = true
	}
	if e.HasRow {
		c.count(2, &e.Row)
	}
	c.count(3, &e.Input)
	c.text(4, &e.Property)
}
