# Something that is broken. The test comes before the repair, so that it is seen to fail.
version: 1
developers: [debug]
steps:
  discovery:
    does: requirements
    agent: planner
    task: Find out what happens, what should happen instead, and how to bring it about.
  diagnosis:
    does: report
    agent: debug
    task: Find the cause, with evidence, and name other places that have the same fault.
  tests:
    does: change
    agent: test
    task: >-
      Write a test that fails because of this bug, unless there is one, and see it fail. Do not fix
      the bug.
  implementation:
    does: change
    task: Remove the cause with the smallest change, and see the test pass.
  regression:
    does: check
  review:
    does: review
    agent: review
    task: Review the fix. It must remove the cause, and not only the symptom.
