"""The app in the browser. It calls the public interface, and shows the documents that it makes."""
