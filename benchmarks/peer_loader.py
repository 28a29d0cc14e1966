"""Fills Forgetful's database with a data set. Runs in the peer's own Python: `peer_loader.py FILE MEMORIES`.

Saving them one by one over MCP would take most of an hour. The vectors come from the peer's own model. It gets no
automatic links this way, which only makes its searches quicker and its replies smaller.
"""

import gzip
import json
import sqlite3
import sys

import sqlite_vec
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType

MODEL = "Xenova/all-MiniLM-L6-v2"
INSERT = """INSERT INTO memories (id, user_id, title, content, context, keywords, tags, importance, is_obsolete,
    access_count, created_at, updated_at)
    SELECT ?, id, ?, ?, '', '[]', '[]', 5, 0, 0, created_at, created_at FROM users"""

with gzip.open(sys.argv[2], "rt", encoding="utf-8") as lines:
    memories = list(enumerate(map(json.loads, lines), 1))
TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), 384, "onnx/model.onnx")
texts = [f"{memory['title']} {memory['content']}" for _, memory in memories]
vectors = dict(
    zip((number for number, _ in memories), TextEmbedding(MODEL, threads=1).embed(texts, batch_size=1), strict=True)
)

database = sqlite3.connect(sys.argv[1])
database.enable_load_extension(True)
sqlite_vec.load(database)
for number, memory in memories:
    database.execute(INSERT, (number, memory["title"], memory["content"]))
    vector = vectors[number].astype("float32").tobytes()
    database.execute("INSERT INTO vec_memories (memory_id, embedding) VALUES (?, ?)", (str(number), vector))
database.commit()
database.close()
