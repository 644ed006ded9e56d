"""All that knows Gradio: the rest of the page sees views, actions and one channel of news."""
