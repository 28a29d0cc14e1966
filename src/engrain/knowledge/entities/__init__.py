"""Operations on entities: the records, their links and relationships, merging, and what is known about one."""
