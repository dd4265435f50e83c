"""The stages that the dance, text and gesture pipelines share.

request -> conditioning -> constraint mask -> sample -> decode -> post-process
"""
