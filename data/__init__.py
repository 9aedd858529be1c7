"""Cards, example logs and rule tables; installed as `kb.data`."""
