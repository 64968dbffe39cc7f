"""LangChain's SQL agent with its toolkit unchanged, as a chat: python stock_agent.py FILE"""

import sys

from langchain.agents import create_agent
from langchain_community.agent_toolkits import SQLDatabaseToolkit
from langchain_community.agent_toolkits.sql.prompt import SQL_PREFIX
from langchain_community.utilities import SQLDatabase
from langchain_groq import ChatGroq
from langgraph.checkpoint.memory import InMemorySaver

llm = ChatGroq(model="openai/gpt-oss-120b")
toolkit = SQLDatabaseToolkit(db=SQLDatabase.from_uri(f"sqlite:///{sys.argv[1]}"), llm=llm)
instructions = SQL_PREFIX.format(dialect="SQLite", top_k=5)
agent = create_agent(
    llm, toolkit.get_tools(), system_prompt=instructions, checkpointer=InMemorySaver()
)
while (question := input("› ")) != "exit":
    state = agent.invoke({"messages": [question]}, {"configurable": {"thread_id": "1"}})
    print(state["messages"][-1].text)
