"""Both clocks against a model that keeps a plain value for every day, and a whole copy after every write."""

from hypothesis import given
from hypothesis import strategies as st

from engrain import EngrainError, times
from engrain.knowledge.memory import Memory
from engrain.store.caller import Caller
from engrain.store.query import Query
from engrain.times import DAY

DAYS = 7  # all long past, so the last one also stands for now
day = st.integers(1, DAYS - 1)
steps = st.lists(st.tuples(st.sampled_from(["update", "update", "correct", "end", "restore"]), day), max_size=6)


class Model:
    """`values[day]` is (content, the write that starts its run), or None where nothing holds."""

    def __init__(self, start):
        self.values = [None] * start + [("v0", 0)] * (DAYS - start)

    def update(self, start, content, step):
        old = self.values[start]
        for later in range(start, DAYS):
            if self.values[later] != old:
                break
            self.values[later] = (content, step)

    def correct(self, content, step):
        last = self.last_run()
        self.values = [(content, step) if value == last else value for value in self.values]

    def end(self, start):
        self.values[start:] = [None] * (DAYS - start)

    def restore(self, start, step):
        last = self.last_run()
        ended = max(day for day, value in enumerate(self.values) if value) + 1
        start = max(start, ended)
        self.values[start:] = [last if start == ended else (last[0], step)] * (DAYS - start)

    def last_run(self):
        return next((value for value in reversed(self.values) if value), None)

    def contents(self):
        return [value and value[0] for value in self.values]


def apply(tx, record, model, step, action, start):
    content = f"v{step}"
    if action == "update":
        tx.update(record, {"content": content}, valid_from=start * DAY)
        model.update(start, content, step)
    elif action == "end":
        tx.end(record, start * DAY)
        model.end(start)
    elif action == "correct" and model.last_run():
        tx.update(record, {"content": content}, correct=True)
        model.correct(content, step)
    elif action == "restore" and model.last_run():
        try:
            tx.restore(record, start * DAY)
        except EngrainError:
            assert model.values[-1] is not None
        else:
            model.restore(start, step)


@given(first_day=day, steps=steps)
def test_every_pair_of_times_reads_what_the_model_held(runtime, first_day, steps):
    model = Model(first_day)
    with runtime.database.write(Caller()) as tx:
        record = tx.create(Memory, {"content": "v0"}, valid_from=first_day * DAY)
    believed = {tx.now - 1: [None] * DAYS, tx.now: model.contents()}
    for step, (action, start) in enumerate(steps, 1):
        with runtime.database.write(Caller()) as tx:
            apply(tx, record, model, step, action, start)
        believed[tx.now] = model.contents()

    with runtime.database.read(Caller()) as db:

        def read(as_of, known_at):
            found = db.find(Query(ids=(record.id,), as_of=as_of, known_at=known_at))
            assert len(found) <= 1
            return found[0].data["content"] if found else None

        for known_at, expected in [*believed.items(), (None, model.contents())]:
            assert [read(day * DAY, known_at) for day in range(DAYS)] == expected
        assert [read((day + 1) * DAY - 1, None) for day in range(DAYS)] == model.contents()
        assert read(None, None) == model.contents()[-1]
        assert len(db.find(Query(ids=(record.id,), validity="nearest"))) == 1
        assert len(db.history(db.get(record.id))) == db.get(record.id).version


def test_a_clock_that_jumps_back_hides_nothing_and_keeps_the_order(memory, monkeypatch):
    first = memory.memory_save("Saved before the jump")["id"]
    earlier = times.wall_clock() - 30 * DAY
    monkeypatch.setattr(times, "wall_clock", lambda: earlier)
    second = memory.memory_save("Saved after the jump")["id"]
    memory.memory_update(first, content="Changed after the jump")
    assert [hit["id"] for hit in memory.memory_search()["results"]] == [second, first]
    assert len(memory.memory_search("jump")["results"]) == 2
    old, new = memory.memory_history(first)["versions"]
    assert old["recorded_at"] < memory.memory_get(second)["created_at"] < new["recorded_at"]
