package driver

import "sync"

// taskCount holds the tasks of the queries that are over, and those of the running one.
type taskCount struct {
	mutex                sync.Mutex
	earlier, done, total int
}

func (c *taskCount) update(done, total int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.done, c.total = done, total
}

// endQuery counts one task for a query that was too quick to be watched.
func (c *taskCount) endQuery() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.earlier, c.done, c.total = c.earlier+max(c.total, 1), 0, 0
}

// Progress counts the tasks of the stages that have begun. It is safe for concurrent use.
func (s *Session) Progress() (done, total int) {
	c := &s.tasks
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.earlier + c.done, c.earlier + c.total
}

// RestartProgress forgets the tasks of the queries that are over.
func (s *Session) RestartProgress() {
	s.tasks.mutex.Lock()
	defer s.tasks.mutex.Unlock()
	s.tasks.earlier = 0
}
