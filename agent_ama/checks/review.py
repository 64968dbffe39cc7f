from agent_ama.checks.finding import Review
def review_query(sql, brief):
    return Review(sql, result=__import__("agent_ama.events").events.Result(sql,(),(),0))
