def untraced(*a): return []
